class TemplateError(Exception):
    """A template is malformed, or does not fit its data."""
