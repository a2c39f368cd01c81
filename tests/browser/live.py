"""Use an explorer's ipywidgets as a reader does, and hold the chart to what the kernel computes anew."""

from charts import OUT_OF_VIEW, assert_shows
from playwright.sync_api import expect

from rfe_utils._explorer.live import TRIALS

MARK = "root => root.querySelector('.explorer').classList.add('before')"


class LiveExplorer:
    def __init__(self, cell, explorer, evaluate):
        """`explorer` is an expression for `evaluate`, which runs in the kernel."""
        self.cell, self.root = cell, cell.locator(".explorer-live")
        self.explorer, self.evaluate, self.trials = explorer, evaluate, 0
        self.opening = evaluate(f"chapters.explorers.opening({explorer})")
        self.setting = dict(self.opening)
        self.check()

    def box(self, name):
        return self.root.locator("input[type=text]").nth(list(self.setting).index(name))

    def check(self):
        for name, value in self.setting.items():
            expect(self.box(name)).to_have_value(f"{value:.12g}")
        expect(self.root.locator(".explorer:not(.before) .explorer-curve").first).to_be_attached()
        expect(self.cell.locator(".explorer:visible")).to_have_count(1)
        expect(self.root.get_by_role("alert")).to_have_count(0)
        assert_shows(
            self.root, self.evaluate(f"charts.with_means({self.explorer}, {self.setting}, {self.trials})")
        )
        assert self.root.evaluate(OUT_OF_VIEW) == []

    def enter(self, name, value):
        self.box(name).select_text()
        self.box(name).press_sequentially(f"{value}\n")

    def type(self, name, value):
        self.root.evaluate(MARK)
        self.enter(name, value)
        self.setting[name], self.trials = value, 0
        self.check()

    def off_the_stops(self, name):
        return self.evaluate(f"chapters.explorers.off_the_stops({self.explorer}._sliders[{name!r}])")

    def type_off_the_stops(self):
        """Take each slider off its stops, and then the first that can as far as a drag would go."""
        values = {name: others for name in self.setting if (others := self.off_the_stops(name))}
        assert values, "no slider takes a value off its stops"
        for name, (between, *_) in values.items():
            self.type(name, between)
        name, others = next(iter(values.items()))
        for value in others[1:][-1:]:
            self.type(name, value)

    def type_between_two_stops(self):
        name = next(filter(self.off_the_stops, self.setting))
        self.type(name, self.off_the_stops(name)[0])

    def refuse(self):
        """Every slider of the book is a size, a scale or an exponent."""
        name = next(iter(self.setting))
        self.enter(name, -1)
        row = self.root.locator(".widget-hbox").first
        expect(row.get_by_role("alert")).to_contain_text("must be")
        self.enter(name, self.setting[name])
        self.check()

    def drag(self):
        """Pull the first handle through several values at once, which the kernel cannot draw as fast."""
        name, track = next(iter(self.setting)), self.root.locator(".noUi-base").first
        stops = self.evaluate(f"chapters.explorers.positions({self.explorer}._sliders[{name!r}])")
        place = len(stops) // (2 if self.setting[name] == stops[len(stops) // 3] else 3)
        self.root.evaluate(MARK)
        track.locator(".noUi-handle").hover()
        box, mouse = track.bounding_box(), self.root.page.mouse
        mouse.down()
        mouse.move(box["x"] + box["width"] * place / (len(stops) - 1), box["y"], steps=4)
        mouse.up()
        self.setting[name], self.trials = stops[place], 0
        self.check()

    def train(self):
        button = self.root.get_by_role("button", name="Train")
        assert button.count() == self.evaluate(f"{self.explorer}._train is not None")
        if not button.count():
            return
        for name, value in self.setting.items():
            limit = self.evaluate(f"{self.explorer}._sliders[{name!r}].train_up_to")
            if value > limit:
                button.click()
                expect(self.root.get_by_role("alert")).to_contain_text(f"to {limit:,g} or less")
                self.type(name, limit)
        self.root.evaluate(MARK)
        button.click()
        self.trials += TRIALS
        self.check()
