"""The few routes of a schema registry's REST API, on loopback, and Confluent's own serializers to write with."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.support.tools import free_port


class SchemaRegistry:
    """`outage` is a status to answer with. `sources` holds .proto text to give for a subject's descriptor."""

    def __init__(self, login=None):
        self.login, self.outage, self.sources = login, None, {}
        self.schemas = []  # The subject and body of each, whose id and version are its number from 1.
        self.requests = []
        self.url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self):
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, document = registry.answer(self.path, self.headers, sent and json.loads(sent))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(document).encode())

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", urlsplit(self.url).port), Handler)
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def register(self, subject, body):
        if (subject, body) not in self.schemas:
            self.schemas.append((subject, body))
        return self.schemas.index((subject, body)) + 1

    def answer(self, target, headers, body):
        self.requests.append(target)
        if self.outage:
            return self.outage, {"message": "Not now"}
        if (
            self.login
            and headers["Authorization"] != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return 401, {"error_code": 401}
        address = urlsplit(target)
        match [unquote(step) for step in address.path.split("/")[1:]]:
            case ["subjects", subject, *_] if body:
                number = self.register(subject, body)
            case ["schemas", "ids", number] | ["subjects", _, "versions", number]:
                number = int(number)
            case _:
                return 404, {"error_code": 404}
        if not 0 < number <= len(self.schemas):
            return 404, {"error_code": 40403}
        subject, schema = self.schemas[number - 1]
        if not body and subject in self.sources:
            schema = schema | {"schema": self.sources[subject]}
        elif not body and schema.get("schemaType") == "PROTOBUF" and "format" not in parse_qs(address.query):
            schema = schema | {"schema": "message OnlyTheDescriptorIsKept {}"}
        return 200, schema | {"id": number, "subject": subject, "version": number}

    def writer(self, serializer, topic="topic", **options):
        """Return what turns a record into its bytes, by a serializer class of confluent-kafka."""
        login = {"basic.auth.user.info": self.login} if self.login else {}
        client = SchemaRegistryClient({"url": self.url, **login})
        conf = {"subject.name.strategy.type": "TOPIC", **options.pop("conf", {})}
        serialize = serializer(schema_registry_client=client, conf=conf, **options)
        return lambda record: serialize(record, SerializationContext(topic, MessageField.VALUE))
