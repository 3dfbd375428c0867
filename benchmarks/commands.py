"""Whole commands on a CSV of 1,000,000 x 20, against pandas + scikit-learn."""

import pickle
import sys
from functools import partial

import numpy as np
import polars as pl

import logitserve
from benchmarks import data
from benchmarks.processes import LOGITSERVE, run_command
from benchmarks.results import OURS, WORK, Comparison, in_turn, medians

PEER = "pandas + scikit-learn"


def run() -> list[Comparison]:
    table, ours, theirs = data.numeric_csv(10**6), WORK / "ours.json", WORK / "theirs.pickle"
    our_command = partial(partial, run_command, LOGITSERVE)
    peer = partial(partial, run_command, sys.executable, "-m", "benchmarks.peers.pandas_job")
    train = {OURS: our_command("train", table, "--out", ours), PEER: peer("train", table, theirs)}
    bare = train | {PEER: peer("fit", table, WORK / "bare.pickle")}
    predict = {
        OURS: our_command("predict", table, "--model", ours, "--out", WORK / "ours.csv"),
        PEER: peer("predict", table, theirs, WORK / "theirs.csv"),
    }
    for command in (*train.values(), *predict.values()):
        command()
    theta = pickle.loads(theirs.read_bytes())["theta"]
    np.testing.assert_allclose(logitserve.load(ours).artifact.theta, theta, rtol=1e-5)
    uppers = (pl.read_csv(WORK / name, columns=["upper"]) for name in ("ours.csv", "theirs.csv"))
    np.testing.assert_allclose(*uppers, atol=1e-6)

    found = []
    for work, commands in (
        ("`logitserve train`", train),
        ("`logitserve train`, peer only fits", bare),
        ("`logitserve predict`", predict),
    ):
        usage = in_turn(commands, 5)
        found.append(Comparison(work, "s", medians(usage, lambda x: x.seconds)))
        if commands is not bare:
            found.append(Comparison(f"{work}, memory", "MB", medians(usage, lambda x: x.megabytes)))
    return found
