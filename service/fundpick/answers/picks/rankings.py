from fundpick.store.rankings import daily_ranking

__all__ = ["daily_ranking"]
