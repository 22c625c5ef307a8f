"""How a result shows itself in Jupyter."""

from typing import Any


class Shown:
    def _repr_html_(self) -> str:
        from pliant.workflows.reporting import page_of  # loads Matplotlib

        return page_of(self).html(inline=True)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """The text in place of a dataclass's, which would be stored in the notebook with all its arrays."""
        return {"text/plain": str(self)}
