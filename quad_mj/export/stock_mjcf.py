"""An airframe without the rotor plugin, for tools that have only stock MuJoCo."""

from xml.etree import ElementTree

NOTES = [
    "Stock actuators stand in for the rotor plugin. They are linear, so they differ:",
    "ctrl is a fraction of full thrust, so give an ideal rotor the throttle squared;",
    "the lag acts on thrust and not on rotor speed, which agrees for small changes only;",
    "and thrust does not fall with the advance ratio.",
    "Of a real rotor they keep the delay and the lag upwards, but no inertia, speed curve or sag.",
]


def without_plugin(mjcf: str) -> str:
    root = ElementTree.fromstring(mjcf)
    for extension in root.findall("extension"):
        root.remove(extension)
    for rotor in root.findall("actuator/plugin"):
        rotor.tag = "general"
        rotor.attrib = {k: v for k, v in rotor.attrib.items() if k not in ("plugin", "instance")}
    root.insert(0, ElementTree.Comment(" " + "\n       ".join(NOTES) + " "))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"
