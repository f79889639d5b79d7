"""One side of the playground: a variant's fields."""

from collections.abc import Callable
from dataclasses import replace

import ipywidgets as widgets

from switchboard.errors import SwitchboardError
from switchboard.evals import Variant, list_variants, load_variant, save_variant
from switchboard.scoreboard.systems import as_shipped
from switchboard.ui.background import as_text, reporting

WIDE = {"layout": {"width": "98%"}, "style": {"description_width": "initial"}}
SHIPPED = "shipped"


def variants_of(agent: str) -> list[str]:
    found = []
    for name in list_variants():
        try:
            found += [name] * (load_variant(name).agent == agent)
        except SwitchboardError:  # listed, so that choosing it says what is wrong
            found.append(name)
    return found


class Editor(widgets.VBox):
    def __init__(self, side: str, changed: Callable[[], None], saved: Callable[[], None]) -> None:
        self.side, self.changed, self.saved = side, changed, saved
        self.choice = widgets.Dropdown(description=f"Variant {side}", **WIDE)
        self.prompt = widgets.Textarea(placeholder=f"Prompt {side}", rows=6, **WIDE)
        self.temperature = widgets.FloatSlider(0, min=0, max=2, step=0.1, description="Temperature", **WIDE)
        self.model = widgets.Text(
            description="Model", placeholder="as in the settings, or openai:NAME", **WIDE
        )
        self.descriptions: dict[str, widgets.Textarea] = {}
        self.more = widgets.VBox()
        self.name = widgets.Text(placeholder=f"A name for {side}", layout={"width": "60%"})
        self.button = widgets.Button(description=f"Save {side}", layout={"width": "7em"})
        self.status = widgets.HTML()
        self._listing = False
        self.choice.observe(reporting(self._chosen, self.status), "value")
        self.button.on_click(reporting(self.save, self.status))
        for field in (self.prompt, self.model):
            field.observe(lambda change: self.changed(), "value")
        folded = widgets.Accordion(
            [self.more], titles=["Model, temperature and tool descriptions"], layout=WIDE["layout"]
        )
        rows = [self.choice, self.prompt, folded, widgets.HBox([self.name, self.button]), self.status]
        super().__init__(rows, layout={"width": "50%"})

    def show(self, variant: Variant) -> None:
        self.agent = variant.agent
        texts = as_shipped(variant.agent).descriptions | variant.descriptions
        self.descriptions = {
            name: widgets.Textarea(text, description=name, **WIDE) for name, text in texts.items()
        }
        self.more.children = (self.model, self.temperature, *self.descriptions.values())
        self.prompt.value, self.temperature.value, self.model.value = (
            variant.prompt,
            variant.temperature,
            variant.model,
        )
        self.list_choices(variant.name)

    def list_choices(self, chosen: str | None = None) -> None:
        """Refresh the list, without loading anything over the learner's edits."""
        chosen, self._listing = chosen or self.choice.value, True
        self.choice.options = [SHIPPED, *variants_of(self.agent)]
        self.choice.value = chosen if chosen in self.choice.options else None
        self._listing = False

    def _chosen(self) -> None:
        if not self._listing and self.choice.value:
            self.show(
                as_shipped(self.agent) if self.choice.value == SHIPPED else load_variant(self.choice.value)
            )

    @property
    def variant(self) -> Variant:
        shipped = as_shipped(self.agent).descriptions
        edited = {
            name: box.value for name, box in self.descriptions.items() if box.value != shipped.get(name)
        }
        return Variant(
            self.side, self.agent, self.prompt.value, edited, self.temperature.value, self.model.value.strip()
        )

    def save(self) -> None:
        name = save_variant(replace(self.variant, name=self.name.value))
        self.list_choices(name)
        self.saved()
        self.status.value = as_text(f"Saved. In a terminal, use it with --variant {name}")
