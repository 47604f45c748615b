rules:
  unpinned-uses:
    config:
      # Actions are named by version tag. One with no version at all is refused.
      policies:
        "*": ref-pin
