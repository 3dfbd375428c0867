"""Writes the tutorial's four spreadsheets of simulated applicants into the current folder."""

from pathlib import Path

import numpy as np


def write(name: str, title: str, columns: dict[str, list[str]]) -> None:
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    text = f"{title}\n\n" + "".join(";".join(row) + "\n" for row in rows)
    Path(name).write_text(text, "utf-8")


def with_commas(values: np.ndarray) -> list[str]:
    return [str(value).replace(".", ",") for value in values]


def distance_and_aid(random: np.random.Generator, count: int) -> dict[str, list[str]]:
    distance, aid = random.gamma(2, 100, count).round(), random.integers(0, 41, count) * 500
    return {"Distance": [f"{x:.0f}" for x in distance], "Aid": list(map(str, aid))}


def cohort(year: int, count: int, gpa_mean: float, decided: bool) -> None:
    random = np.random.default_rng(year)
    gpa = random.normal(gpa_mean, 0.35, count).clip(2, 4).round(2)
    sat = (1250 + 200 * (gpa - 3.3) + random.normal(0, 110, count)).clip(800, 1600).round(-1)
    sent = random.random(count) > 0.25
    region = random.choice(["East", "North", "South"], count)
    first_generation = random.random(count) < 0.3
    logits = (
        2.5 * (gpa - 3.4) + np.where(sent, (sat - 1250) / 150, -0.5) + 0.6 * (region == "North")
    )
    admitted = random.random(count) < 1 / (1 + np.exp(0.7 * first_generation - logits))
    decision = np.where(
        random.random(count) < 0.03, "Withdrew", np.where(admitted, "Admit", "Deny")
    )
    columns = {
        "Applicant ID": [f"{year}-{number:04}" for number in range(count)],
        "GPA": with_commas(gpa),
        "SAT": np.where(sent, sat.astype(int).astype(str), "N/A").tolist(),
        "Region": region.tolist(),
        "First generation": np.where(first_generation, "yes", "no").tolist(),
    } | ({"Decision": decision.tolist()} if decided else distance_and_aid(random, count))
    write(f"applicants_{year}.csv", f"Applicants of {year}", columns)


def offers(count: int) -> None:
    """Those who live near are likelier to come, and aid helps until it reaches 8,000."""
    random = np.random.default_rng(1)
    gpa = random.normal(3.55, 0.3, count).clip(2, 4).round(2)
    columns = {"GPA": with_commas(gpa), **distance_and_aid(random, count)}
    distance, aid = (np.array(columns[name], float) for name in ("Distance", "Aid"))
    logits = 3 * np.exp(-distance / 70) + np.minimum(aid, 8000) / 4000 - (gpa - 3.5) - 2.4
    came = random.random(count) < 1 / (1 + np.exp(-logits))
    write("offers.csv", "Past offers", columns | {"Enrolled": np.where(came, "yes", "no").tolist()})


cohort(2024, 1200, 3.3, decided=True)
cohort(2025, 1000, 3.42, decided=True)
cohort(2026, 800, 3.42, decided=False)
offers(2000)
