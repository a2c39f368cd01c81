"""Refuse work that would not fit, before anything is allocated."""


def require_memory(needed_bytes: float, request: str, remedy: str) -> None:
    """Refuse a request that would not fit in the memory now available."""
    if needed_bytes < 1e7:  # so that the theory runs on NumPy and SciPy alone
        return
    from .machine import own_memory

    available = own_memory()
    if needed_bytes > available:
        need = f"{request} would need about {needed_bytes / 1e9:,.1f} GB of memory"
        raise ValueError(f"{need}, and {available / 1e9:,.1f} GB is available. {remedy}")
