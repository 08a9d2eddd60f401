# What differs from SearXNG's defaults. Its secret key comes from SEARXNG_SECRET.
use_default_settings: true

search:
  # Without json, every request of Footnoted's gets 403.
  formats: [html, json]

server:
  # The limiter turns programs away. The port is published on loopback only.
  limiter: false
  public_instance: false
