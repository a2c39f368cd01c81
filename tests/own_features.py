"""The manual's examples of a reader's own feature map, read from the manual."""

import re
from pathlib import Path

_PAGE = (Path(__file__).parents[1] / "book/reference/features.md").read_text(encoding="utf-8")
(SOURCE,) = [code for code in re.findall(r"```python\n(.*?)```", _PAGE, re.DOTALL) if "class Signs" in code]
exec(SOURCE, globals())
Signs, Tanh = globals()["Signs"], globals()["Tanh"]
