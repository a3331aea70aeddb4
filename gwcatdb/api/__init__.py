"""The Python interface, which composes the layers below it."""
