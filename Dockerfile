FROM python:3.14-slim AS build
RUN python -m venv /opt/periop
WORKDIR /source
COPY . .
# The lock also holds the tools for development, so it only pins here what the package needs.
RUN sed -E '/^ +--hash/d; s/ \\$//' requirements.lock > /tmp/pins.txt \
    && /opt/periop/bin/pip install --no-cache-dir --constraint /tmp/pins.txt '.[postgres]' \
    && /opt/periop/bin/pip uninstall --yes pip

FROM python:3.14-slim
RUN useradd --system --uid 10001 periop && install --directory --owner periop /var/lib/periop
COPY --from=build /opt/periop /opt/periop
ENV PATH=/opt/periop/bin:$PATH
USER 10001
# The settings are mounted here, so the default SQLite file, with the app's entries and its key, is in the volume.
WORKDIR /var/lib/periop
VOLUME /var/lib/periop
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
    CMD ["env", "no_proxy=*", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health', timeout=4)"]
ENTRYPOINT ["periop"]
CMD ["serve", "--config", "/var/lib/periop/periop.toml", "--host", "0.0.0.0", "--workers", "2"]
