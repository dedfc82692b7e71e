"""turnwatch checks what AI agents say against what their tools did."""
