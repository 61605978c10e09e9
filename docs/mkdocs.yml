# `make docs` copies the pages, and all that they link to, into build/manual/pages, and this file beside
# that folder. So a link that works in the repository works on the site.
site_name: quad_mj
docs_dir: pages
site_dir: ../site
use_directory_urls: false # so that it opens from the disk
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /outputs/

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [source]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            filters: ["!^_", "^__call__$"]

nav:
  - Home: README.md
  - docs/tutorial.md
  - Run experiments:
      - docs/configuration.md
      - docs/sweeps.md
      - docs/viewer.md
  - Bring your own:
      - Your own code: docs/extending.md
      - docs/problems.md
      - docs/compiling.md
  - Tasks and controllers:
      - docs/tasks.md
      - docs/tracking.md
      - docs/agile.md
      - docs/generalist.md
      - docs/flight.md
      - docs/agents.md
      - docs/learners.md
      - docs/baselines.md
      - docs/rotorpy.md
  - Crafts:
      - docs/model.md
      - docs/airframes.md
  - A real drone:
      - docs/own-drone.md
      - docs/flight-logs.md
      - docs/fitting.md
      - docs/export.md
      - docs/betaflight.md
      - docs/pasted-gains.md
      - docs/crazyflie.md
  - Evidence:
      - docs/results.md
      - docs/generalist-results.md
      - docs/reproduction.md
      - docs/speed.md
  - Reference:
      - docs/api.md
      - docs/architecture.md
      - CHANGELOG.md
