"""The fitting peers. Each returns theta, intercept first, and is spared the covariance."""

from typing import Any

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression

from logitserve.model.numerics import Floats


def scikit_learn(X: Any, y: Floats, tolerance: float) -> Floats:
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=tolerance).fit(X, y)
    return np.append(model.intercept_, model.coef_)


def glum(X: Any, y: Floats, tolerance: float) -> Floats:
    model = GeneralizedLinearRegressor(
        family="binomial", alpha=0, solver="irls-ls", gradient_tol=tolerance, drop_first=True
    ).fit(X, y)
    return np.append(model.intercept_, model.coef_)


def statsmodels(X: Any, y: Floats, tolerance: float) -> Floats:
    model = sm.Logit(y, sm.add_constant(X, has_constant="add"), check_rank=False)
    return np.asarray(model.fit(disp=0, tol=tolerance, skip_hessian=True).params)
