"""The lines of a flight log's header that `quad-mj fit` leaves in an airframe."""

from quad_mj.sim.airframe import mjcf

HEADER_ELEMENT = "betaflight_header"


def header_of(airframe_xml: str) -> dict[str, str]:
    """Empty for an airframe that was not fitted to a log with a header."""
    element = mjcf.parse(airframe_xml).text(HEADER_ELEMENT)
    lines = (line.partition(":") for line in (element.data.splitlines() if element else ()))
    return {key.strip(): value.strip() for key, _, value in lines}
