from dataclasses import replace
from datetime import date

import numpy as np

from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.corrections import filed_quotas, has_changed_quota
from tests.quant.small_markets import random_market

DAY = date(2024, 3, 28)
TRUE = random_market(business_days(date(2024, 1, 2), DAY), 3, np.random.default_rng(1))


def is_corrected(returns, quoted=TRUE.quoted, doubted=None):
    before = filed_quotas(replace(TRUE, returns=returns, quoted=quoted, doubted=doubted), DAY)
    return has_changed_quota(TRUE, DAY, before, TRUE.funds)


def test_a_quota_that_was_believed_or_doubted_and_then_changed_is_a_correction():
    returns, quoted = TRUE.returns.copy(), TRUE.quoted.copy()
    returns[-1, 1] = -0.5
    assert is_corrected(returns)
    returns[-1, 1], quoted[-1, 1] = 0, False
    assert is_corrected(returns, quoted, doubted=~quoted)


def test_late_rows_are_no_correction():
    returns, quoted = TRUE.returns.copy(), TRUE.quoted.copy()
    returns[-3:, 1], quoted[-3:, 1] = 0, False
    returns[-10, 2], returns[-9, 2], quoted[-10, 2] = 0, np.prod(1 + returns[-10:-8, 2]) - 1, False
    assert not is_corrected(returns, quoted)
