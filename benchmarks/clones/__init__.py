"""How many synthetic clones `match` catches, and how many real pages it accuses."""
