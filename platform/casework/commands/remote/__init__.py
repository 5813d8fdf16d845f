"""Commands that call the API. They import no Django, so that they start at once."""
