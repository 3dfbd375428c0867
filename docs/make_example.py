"""Writes the tutorial's three spreadsheets of simulated applicants into the current folder."""

from pathlib import Path

import numpy as np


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
        "GPA": [str(value).replace(".", ",") for value in gpa],
        "SAT": np.where(sent, sat.astype(int).astype(str), "N/A").tolist(),
        "Region": region.tolist(),
        "First generation": np.where(first_generation, "yes", "no").tolist(),
    } | ({"Decision": decision.tolist()} if decided else {})
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    text = f"Applicants of {year}\n\n" + "".join(";".join(row) + "\n" for row in rows)
    Path(f"applicants_{year}.csv").write_text(text, "utf-8")


cohort(2024, 1200, 3.3, decided=True)
cohort(2025, 1000, 3.42, decided=True)
cohort(2026, 800, 3.42, decided=False)
