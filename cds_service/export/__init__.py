"""Fetch a Bulk Data export into a folder, and tell later how much of each resource type that folder holds.

`manifest` is the part that readers of a folder need. It imports nothing that touches the network.
"""
