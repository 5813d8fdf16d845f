FROM python:3.11-slim AS build
RUN python -m venv /opt/venv
COPY requirements/run.txt /src/requirements/
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps --require-hashes -r /src/requirements/run.txt
COPY . /src
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps /src

FROM python:3.11-slim
# PostgreSQL is for the private database, which is used when DATABASE_URL is unset.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql \
    && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/* \
    && useradd --uid 1000 --create-home casework \
    && install -d -o casework -g casework -m 700 /data
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH CASEWORK_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 1000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["casework"]
CMD ["serve", "--host", "0.0.0.0"]
