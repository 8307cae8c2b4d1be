"""The walk-forward of `peer`, against the same features and forests in plain pandas and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fundpick.quant.evaluation.figures import RANKINGS
from fundpick.quant.evaluation.validation import monthly_figures
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.features.alphas import RECORD_FEATURES
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Horizon
from fundpick.research.panel_files import read_panel
from fundpick.research.validate import panel_history

HORIZON = Horizon.THREE_MONTHS


def write_panel(path: Path, funds: int, years: int) -> None:
    """Write invented quotas with a market, five styles and some lasting ability. They need no cleaning."""
    random = np.random.default_rng(0)
    days = pd.bdate_range("2000-01-01", f"{1999 + years}-12-31").to_numpy().astype("datetime64[D]")
    returns = random.normal(0.0004, 0.01, (len(days), 1)) * random.normal(1, 0.1, funds)
    returns += random.normal(0, 0.002, (len(days), 5)) @ random.normal(size=(5, funds))
    returns += random.normal(random.normal(0, 0.03 / 252, funds), 0.003, returns.shape)
    ids, quotas = [f"F{fund:05}" for fund in range(funds)], np.exp(returns.cumsum(axis=0))
    columns = {"fund_id": np.repeat(ids, len(days)), "date": np.tile(days, funds), "quota": quotas.T.ravel()}
    pl.DataFrame(columns).write_parquet(path)


def plain_features(returns: pd.DataFrame) -> pd.DataFrame:
    """Compute `peer`'s features from 504 days of log returns, with a column for each fund."""
    median = returns.median(axis=1)
    active = returns.sub(median, axis=0)
    weekly_median = median.rolling(5).sum().dropna()
    beta = active.rolling(5).sum().dropna().apply(weekly_median.cov) / weekly_median.var()
    residual = active - np.outer(median, beta)
    weekly = residual.rolling(5).sum().dropna()
    risk = weekly.std(ddof=0) * np.sqrt(252 / 5)
    scatter = active.abs().mean(axis=1)
    calm = 1 / scatter.rolling(21, center=True, min_periods=1).mean().clip(lower=scatter.mean() / 10)

    def alpha(half_life: int) -> pd.Series:
        weights = calm * 0.5 ** (np.arange(len(calm))[::-1] / half_life)
        return 252 * weights @ residual / weights.sum()

    lasting = alpha(168)
    styles = PCA(min(5, returns.shape[1] // 10), svd_solver="arpack", random_state=0).fit(weekly / risk).components_
    wins = np.tanh(weekly.div(weekly.abs().median(axis=1), axis=0))
    return pd.DataFrame(
        {
            "recent_alpha": alpha(42),
            "lasting_alpha": lasting,
            "alpha_to_risk": alpha(84) / (risk + risk.median()),
            "specific_alpha": lasting - risk * (styles.T @ (styles @ (lasting / risk))),
            "consistency": wins.ewm(halflife=168).mean().iloc[-1],
        }
    )


def plain(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the walk-forward scores, and each ranking's mean rank IC, as a notebook would compute them."""
    panel = pl.read_parquet(path)  # pandas would need pyarrow for this one line.
    table = pd.DataFrame({column.name: column.to_numpy() for column in panel})
    quotas = table.pivot(index="date", columns="fund_id", values="quota")
    returns = np.log(quotas).diff()
    monthly = quotas.groupby(quotas.index.to_period("M")).tail(1)
    forward = monthly.shift(-HORIZON.months) / monthly - 1
    months = {}
    for day in monthly.index[monthly.index >= quotas.index[504]]:
        features = plain_features(returns.loc[:day].tail(504))
        spread = (features.quantile(0.75) - features.quantile(0.25)) / 1.349
        month = 4 * np.tanh((features - features.median()) / spread / 4)
        standing = (forward.loc[day] - forward.loc[day].mean()) / forward.loc[day].std()
        months[day] = month.assign(
            net_assets=0.0,
            forward_return=forward.loc[day],
            label=(standing >= 0.5).astype(int) - (standing <= -0.5),
            return_12m=np.expm1(returns.loc[:day].tail(252).sum()),
        )
    days, inputs, settings, scored = list(months), PEER.features(HORIZON), PEER.parameters, []
    for at in (at for at in range(11 + HORIZON.months, len(days)) if days[at].month % 3 == 0):
        train = pd.concat(months[day] for day in days[: at - HORIZON.months + 1])
        test = pd.concat({day: months[day] for day in days[at : at + 3]})
        known, unseen = train[inputs].astype("float32"), test[inputs].astype("float32")
        drawn = min(len(train), settings["max_samples"])
        forest = ExtraTreesRegressor(
            **{name: settings[name] for name in ("n_estimators", "max_features", "monotonic_cst", "random_state")},
            bootstrap=True,
            max_samples=drawn,
            min_samples_leaf=max(settings["fewest_leaf_rows"], int(drawn * settings["leaf_share"])),
        ).fit(known, train["label"])
        weight = len(train) / (len(train) + settings["prior_rows"])
        prior = settings["prior_slope"] * test[RECORD_FEATURES].mean(axis=1)
        linear = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
        chances = linear.fit(known.astype(float), train["label"]).predict_proba(unseen.astype(float))
        score = weight * forest.predict(unseen) + (1 - weight) * prior
        scored.append(test.assign(score=score, baseline_score=chances[:, 2] - chances[:, 0]))
    rows = pd.concat(scored)
    ics = [
        month[list(RANKINGS.values())].corrwith(month["forward_return"], method="spearman")
        for _, month in rows.dropna().groupby(level=0)
    ]
    return rows["score"].to_numpy(), np.mean(ics, axis=0)


def same_work(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return what `plain` does, by the steps of `validate`. These also clean the quotas and calibrate the ranges."""
    history = panel_history(read_panel(path))
    rows = walk_forward(history, PEER, HORIZON)
    figures = monthly_figures(rows, HORIZON, RANKINGS)
    return rows["score"].to_numpy(), np.array([figures.filter(ranking=name)["rank_ic"].mean() for name in RANKINGS])


def test_plain_pandas_and_scikit_learn_give_the_same_scores(tmp_path):
    write_panel(path := tmp_path / "panel.parquet", funds=30, years=4)
    for ours, theirs in zip(same_work(path), plain(path), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
