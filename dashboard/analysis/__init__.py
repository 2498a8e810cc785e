"""From a request to a result: the one pipeline behind page, command line and API."""
