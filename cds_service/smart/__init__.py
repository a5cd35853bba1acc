"""The SMART app: its launch, its sessions, its `pages`, and saving to the chart. `blueprint` puts them together.

It may import the hooks' ways of reading a chart. Of the app, the hooks need only `registrations.launch_url`.
"""
