"""Judging: claims against receipts, refusals against calls, and complaints."""
