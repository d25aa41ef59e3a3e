"""The textbook algorithms in plain NumPy. They are slow, and share nothing with the package."""

from types import SimpleNamespace

import numpy as np


def standardise(X, scale):
    """Return the column means and divisors. A constant column is left undivided."""
    constant = (X[0] == X).all(axis=0)
    mean = np.where(constant, X[0], X.mean(axis=0))
    std = X.std(axis=0, ddof=1) if scale else np.ones_like(mean)
    return mean, np.where(constant, 1, std)


def leading_direction(S):
    """The leading left singular vector of S, polished in S's own precision."""
    w = np.linalg.svd(S.astype(np.float64), full_matrices=False)[0][:, 0].astype(S.dtype)
    for _ in range(1 if S.dtype == np.float64 else 20):
        w = S @ (S.T @ w)
        w /= np.sqrt(w @ w)
    return w * np.sign(w[np.argmax(abs(w))])


def nipals(X, y, n_components, scale=False, scale_y=False, dtype=np.float64):
    """PLS that deflates X and Y after every component."""
    X, Y = np.array(X, dtype), np.array(y, dtype).reshape(len(X), -1)
    x_mean, x_scale = standardise(X, scale)
    y_mean, y_scale = standardise(Y, scale_y)
    E, F = (X - x_mean) / x_scale, (Y - y_mean) / y_scale
    W, P, Q, T = [], [], [], []
    for _ in range(n_components):
        w = leading_direction(E.T @ F)
        t = E @ w
        p, q = E.T @ t / (t @ t), F.T @ t / (t @ t)
        E, F = E - np.outer(t, p), F - np.outer(t, q)
        W, P, Q, T = [*W, w], [*P, p], [*Q, q], [*T, t]

    def assess(X_new):
        """Predictions, T² and Q, each indexed by the number of components from 0."""
        E = (np.array(X_new, dtype) - x_mean) / x_scale
        Y_hat, t2 = np.tile(y_mean, (len(E), 1)), np.zeros(len(E))
        steps = [(Y_hat, t2, (E**2).sum(axis=1))]
        for w, p, q, scores in zip(W, P, Q, T, strict=True):
            t = E @ w
            E = E - np.outer(t, p)
            Y_hat, t2 = Y_hat + np.outer(t, q * y_scale), t2 + t**2 / scores.var(ddof=1)
            steps.append((Y_hat, t2, (E**2).sum(axis=1)))
        Y_hat, t2, q = (np.array(part, np.float64) for part in zip(*steps, strict=True))
        return Y_hat.reshape(-1, len(E), *np.shape(y)[1:]), t2, q

    W_, P_, Q_, T_ = (np.array(vectors, np.float64).T for vectors in (W, P, Q, T))
    return SimpleNamespace(
        weights=W_,
        loadings=P_,
        y_loadings=Q_,
        scores=T_,
        assess=assess,
        predict=lambda X_new: assess(X_new)[0],
    )


def held_out(X, y, folds, max_components, **options):
    """Delete each fold's rows, refit, and return their predictions, T² and Q."""
    X, y = np.asarray(X), np.asarray(y)
    predictions = np.empty((max_components + 1, *y.shape))
    t2, q = np.empty((2, max_components + 1, len(X)))
    for fold in np.unique(folds):
        out = folds == fold
        model = nipals(X[~out], y[~out], max_components, **options)
        predictions[:, out], t2[:, out], q[:, out] = model.assess(X[out])
    return predictions, t2, q


def descend(X, y, learning_rate, steps, fit_intercept=True, l2=0.0, start=None):
    """Batch gradient descent. Returns θ, with the intercept first, and the cost after each step."""
    n = len(y)
    A = np.column_stack([np.full(n, float(fit_intercept)), X])
    penalty = np.r_[0.0, np.full(A.shape[1] - 1, l2)]
    theta = np.zeros(A.shape[1]) if start is None else np.array(start, float)
    costs = []
    for _ in range(steps):
        theta = theta - learning_rate / n * (A.T @ (A @ theta - y) + penalty * theta)
        costs.append((np.sum((A @ theta - y) ** 2) + penalty @ theta**2) / (2 * n))
    return theta, np.array(costs)
