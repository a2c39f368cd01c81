"""The colours that a chapter's figures give to each label, so that its explorer can be held to them."""

from collections import defaultdict

from matplotlib.colors import to_hex
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

COLORS = defaultdict(set)


def record():
    make = Legend.__init__

    def recording(self, *arguments, **options):
        make(self, *arguments, **options)
        for handle, text in zip(self.legend_handles, self.get_texts(), strict=True):
            if isinstance(handle, Line2D):
                COLORS[text.get_text()].add(to_hex(handle.get_color()))

    Legend.__init__ = recording
