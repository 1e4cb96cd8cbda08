"""Results that print as a sentence over a table, as text or in Jupyter."""

import html
import textwrap

import pandas as pd

MOST_ROWS = 60
WIDTH = 88


class Tabular:
    """Prints as its ``table()`` under its ``title()``."""

    def title(self) -> str:
        """What the result is, in words."""
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        """The result as it prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        table = self.table().to_string(float_format="{:.6g}".format, max_rows=MOST_ROWS)
        return f"{textwrap.fill(self.title(), WIDTH, break_on_hyphens=False)}\n{table}"

    def _repr_html_(self) -> str:
        table = self.table().to_html(
            float_format="{:.6g}".format, max_rows=MOST_ROWS, border=0
        )
        return without_tex(f"<p>{html.escape(self.title())}</p>{table}")


def without_tex(markup: str) -> str:
    """HTML in which MathJax will not read a name with dollar signs as TeX."""
    apart = markup.replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{apart}</div>'
