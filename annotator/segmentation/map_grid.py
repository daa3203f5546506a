"""One page's maps of one class, by method and layer."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.runs.tables import Explanation, Run
from annotator.segmentation.settings import settings_of


@dataclass(frozen=True)
class MapGrid:
    target: str
    maps: dict[tuple[str, str], Explanation]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for method, _layer in self.maps))

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys(layer for _method, layer in self.maps))


def maps_of(session: Session, run: Run, page_id: int, target: str | None) -> MapGrid:
    """By default, of a foreground class that has maps."""
    query = select(Explanation).filter_by(run_id=run.id, page_id=page_id).order_by(Explanation.id)
    everything = session.scalars(query).all()
    settings = settings_of(run)
    foreground = (e.target for e in everything if e.target != settings.background)
    target = target or next(foreground, settings.names[0])
    return MapGrid(target, {(e.method, e.layer): e for e in everything if e.target == target})
