"""The address guard, the HTTP client, robots.txt, the page cache and page fetching."""
