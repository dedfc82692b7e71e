"""The review pages, and the JSON API behind them."""
