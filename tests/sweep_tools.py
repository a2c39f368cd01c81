"""Shared by the tests of sweeps."""

import nbformat


def run_cells(notebook, parameters):
    """A notebook's `result`, computed in this process, which saves the start of a kernel."""
    names = {}
    for cell in nbformat.reads(notebook, as_version=4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            if "parameters" in cell.metadata.get("tags", []):
                names.update(parameters)
    return names.get("result")
