"""Run notebooks over many trials. Only `results` and `data` can be imported without the `book` extra."""
