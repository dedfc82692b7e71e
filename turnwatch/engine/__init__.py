"""Conversation state: aligning history, buffering spans, deadlines, and the gate."""
