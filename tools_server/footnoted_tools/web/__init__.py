"""The address guard, the HTTP client and page fetching."""
