"""The numbers of exercise 2 in Andrew Ng's Machine Learning course."""

import numpy as np
import pytest

import logitserve
from logitserve.fitting.objective import Objective
from logitserve.fitting.penalties import Penalty
from logitserve.library import Model
from logitserve.training.pipeline import run_training
from tests.support import SCORES, cli


def printed(*values, places=6):
    return pytest.approx(values if len(values) > 1 else values[0], abs=0.51 * 10**-places)


def cost_and_gradient(design, theta, l2=0):
    conversion = design.encoding.conversion()
    objective = Objective(design, [Penalty(np.arange(1, design.size), [conversion[1:, 1:]], [l2])])
    point = objective.at(np.linalg.solve(conversion, theta))
    return point.cost, np.linalg.solve(conversion.T, point.gradient).tolist()


def test_admissions_cost_and_gradient():
    design = run_training().fit.design
    cost, gradient = cost_and_gradient(design, [0, 0, 0])
    assert (cost, gradient) == (printed(0.693147), printed(-0.1, -12.0092, -11.2628, places=4))
    cost, gradient = cost_and_gradient(design, [-24, 0.2, 0.2])
    assert (cost, gradient) == (printed(0.218330), printed(0.0429, 2.5662, 2.6468, places=4))
    negatives = design.cases.numbers[:, ~design.outcomes]
    assert cost_and_gradient(design, [1, 1, 1])[0] == pytest.approx((negatives.sum() + 40) / 100)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"solver": "slsqp"},
        {"solver": "gd", "standardize": True, "learning_rate": 5, "iterations": 5000},
    ],
)
def test_admissions_optimum(options):
    training = run_training(**options)
    model, history = training.model, training.fit.cost_history
    quality, answer = model.artifact.metrics.training, Model(model).predict(SCORES)
    assert model.artifact.converged
    assert model.artifact.theta == printed(-25.161334, 0.206232, 0.201472)
    assert [term.se for term in model.terms] == printed(5.798552, 0.048001, 0.048625)
    assert (history[-1], quality.accuracy) == printed(0.203498, 0.89)
    assert history[0] > 0.6
    assert (answer.probability, answer.lower, answer.upper) == printed(0.776291, 0.458766, 0.934237)
    figures = quality.positive.precision, quality.positive.recall, quality.auc
    assert figures == printed(0.9016, 0.9167, 0.9733, places=4)


def test_gradient_descent_follows_its_schedule(tmp_path):
    schedule = "--learning-rate 0.001 --iterations 10000 --init -8,-0.00082978,0.00220324"
    result = cli(
        "train", "--json", "--out", tmp_path / "m.json", "--solver", "gd", *schedule.split()
    )
    fit = result.json()
    assert [term["coefficient"] for term in fit["terms"]] == printed(-8.188623, 0.071254, 0.064829)
    assert (fit["cost"], fit["accuracy"]) == printed(0.301868, 0.92)
    assert (fit["converged"], len(fit["cost_history"])) == (False, 10_001)
    assert "not converged" in result.err
    [warning] = logitserve.load(tmp_path / "m.json").predict(SCORES).warnings
    assert warning["code"] == "not_converged"


def test_microchip_cost_and_gradient(reference):
    design = run_training(reference / "ex2data2.txt", degree=6, l2=1).fit.design
    assert design.encoding.names[:7] == ["intercept", "x1", "x2", "x1^2", "x1*x2", "x2^2", "x1^3"]
    cost, gradient = cost_and_gradient(design, np.zeros(28))
    assert [cost, *gradient[:5]] == printed(
        0.693147, 0.008475, 0.018788, 0.000078, 0.050345, 0.011501
    )
    cost, gradient = cost_and_gradient(design, np.ones(28), l2=10)
    assert [cost, *gradient[:5]] == printed(
        3.164509, 0.346045, 0.161352, 0.194796, 0.226863, 0.092186
    )


@pytest.mark.parametrize("solver", ["newton", "slsqp"])
@pytest.mark.parametrize(
    ("l2", "cost", "right"),
    [(0, 0.219290, 105), (1, 0.529003, 98), (10, 0.648216, 88), (100, 0.686484, 72)],
)
def test_microchip_optima(reference, solver, l2, cost, right):
    artifact = logitserve.train(reference / "ex2data2.txt", degree=6, l2=l2, solver=solver).artifact
    assert (artifact.method, artifact.converged) == ("l2" if l2 else "mle", True)
    assert artifact.metrics.cost == printed(cost)
    assert round(artifact.metrics.training.accuracy * 118) == right


def test_the_solvers_agree_on_the_microchips(reference):
    def theta(**options):
        return logitserve.train(
            reference / "ex2data2.txt", degree=6, l2=1, **options
        ).artifact.theta

    assert theta(solver="slsqp") == pytest.approx(theta(), abs=1e-6)
    assert theta(solver="gd", learning_rate=3, iterations=2000) == pytest.approx(theta(), abs=1e-6)
