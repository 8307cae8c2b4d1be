"""Fund search, filters, and each fund's facts and history."""
