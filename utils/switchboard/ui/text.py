"""Text that stays text in a notebook."""

import html
from dataclasses import dataclass


def escape(text: object) -> str:
    """Safe inside an HTML element. Each dollar sign gets a span, as MathJax never pairs across tags."""
    return html.escape(str(text)).replace("$", "<span>$</span>")


@dataclass(frozen=True, repr=False)
class Card:
    """The same content as HTML and as plain text."""

    html: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'
