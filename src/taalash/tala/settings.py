"""The thresholds and costs of decoding, which a model's card holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Costs:
    """Of leaving the count, in nats: by a matra, to another speed, and to any other place."""

    slip: float
    speed: float
    restart: float


@dataclass(frozen=True)
class Style:
    """What counts as drumming, and how readily a count is left. A song's drum is fainter and freer than a theka's."""

    clear_stroke: float
    least_rest_seconds: float
    band_width: float
    """How far the pulse may leave the tempo that was found, in tempo bands."""
    costs: Costs


@dataclass(frozen=True)
class Solo:
    """A tabla is nearly alone with at least this `share` of the attacks and this `clarity`, and no more `mridangam`."""

    share: float
    clarity: float
    mridangam: float


@dataclass(frozen=True)
class Settings:
    """The decoder's part of a model's card. Posteriors are summed over seconds, so `section_cost` is in seconds."""

    theka: Style
    song: Style
    longest_rest_seconds: float
    no_tala_posterior: float
    """What a tala must beat to start a section."""
    unknown_discount: float
    """A known theka counted twice as fast or as slow is also some unknown one, so those count for less."""
    variant_prior: float
    """In nats: an odd pattern as long as a known tala is more often a player's form of it than another theka."""
    song_prior: float
    """In nats, against the built-in talas that songs seldom use."""
    section_cost: float
    clarity: float
    """Drumming at least this clear gets a best guess even if nothing fits it."""
    cycle_posterior: float
    """What an unknown theka's length needs to be reported."""
    least_cycles: float
    confidence: float
    """What a name needs."""
    stated_margin: float
    """A stated tala is doubted if one of another length is more probable by so much."""
    stated_posterior: float
    """It is also doubted below this, where its tempo is a guess."""
    solo: Solo
    least_north: float
    """Music less probably North Indian has no tala, unless it sounds Carnatic and has a clear cycle."""
    north: float
    """What a name needs of the same probability."""
    north_in_a_clip: float
    """The same for a song shorter than `clip_seconds`. Any music has a period, and a clip tells less of its kind."""
    clip_seconds: float
    carnatic_odds: float
    """The most that the sound alone can say for Carnatic music, since some Hindustani singing sounds so too."""
    theka_odds: float
    """At most so many times less probable is Carnatic music if a theka fits well, and more if it fits badly."""
    named_share: float
    """What a name needs of the drummed time, so that no short stretch decides a long piece."""

    @classmethod
    def from_card(cls, stored: Mapping[str, Any]) -> "Settings":
        """The inverse of `dataclasses.asdict`."""
        styles = {key: Style(**stored[key] | {"costs": Costs(**stored[key]["costs"])}) for key in ("theka", "song")}
        return cls(**{**stored, **styles, "solo": Solo(**stored["solo"])})
