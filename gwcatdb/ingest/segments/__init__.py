"""When the detectors were observing, and the live time that follows."""
