"""The notes that cleaning gives to rows."""

from enum import StrEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray


class Note(StrEnum):
    """Why a row was set aside, or how it was joined to the one before."""

    NOT_A_BUSINESS_DAY = "not_a_business_day"
    INVALID_QUOTA = "invalid_quota"
    DUPLICATE = "duplicate"
    OTHER_SUBCLASS = "other_subclass"
    MISPLACED_DECIMAL = "misplaced_decimal"
    SPLIT = "split"
    UNCONFIRMED_JUMP = "unconfirmed_jump"
    LINE_CONTINUED = "line_continued"
    LINE_CHANGED = "line_changed"
    LARGE_MOVE_BELIEVED = "large_move_believed"


NOTED = pl.Schema({"fund_id": pl.String(), "day": pl.Date(), "note": pl.Enum(Note)})

# While rows are being cleaned, their notes are held in an array of small integers.
NoteCodes = NDArray[np.int8]
CODE = {note: code for code, note in enumerate(Note)}
NO_NOTE = len(Note)
