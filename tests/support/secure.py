"""A broker that demands TLS, client certificates, passwords and permissions."""

import subprocess

from aiokafka.protocol.admin import CreateAclsRequest

from tests.support.kafka import Kafka, Listener
from tests.support.tools import require

PASSWORD = "p4ss-w0rd-for-tests"
# Codes from Kafka's protocol.
TOPIC, GROUP, PREFIXED, ALLOW = 2, 3, 4, 3
READ, WRITE, DESCRIBE_CONFIGS = 3, 4, 10


def certify(folder, name, *extensions):
    """Write NAME.key and NAME.pem. The first name, `ca`, signs itself and the others."""
    command = [require("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if name != "ca":
        command += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    command += [word for extension in extensions for word in ("-addext", extension)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def secure_kafka(folder):
    """Anyone may do anything, except the user `tenant`, who may do only what `permit` allows."""
    certify(folder, "ca")  # With no keyUsage, which strict verification would demand.
    certify(folder, "broker", "subjectAltName=IP:127.0.0.1")
    certify(folder, "scorer")
    keystore = folder / "keystore.pem"
    keystore.write_text((folder / "broker.key").read_text() + (folder / "broker.pem").read_text())
    protocols = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_PLAINTEXT", "SASLTLS": "SASL_SSL"}
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:scorer;User:CN=scorer",
    }
    modules = "org.apache.kafka.common.security"
    scram = f"{modules}.scram.ScramLoginModule required;"
    plain = f'{modules}.plain.PlainLoginModule required user_scorer="{PASSWORD}" user_tenant="{PASSWORD}";'
    for listener in ("sasl", "sasltls"):
        for mechanism, login in (("plain", plain), ("scram-sha-256", scram), ("scram-sha-512", scram)):
            settings[f"listener.name.{listener}.{mechanism}.sasl.jaas.config"] = login
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name=scorer,password={PASSWORD}]" for bits in (256, 512)]
    listeners = {name: Listener(protocol) for name, protocol in protocols.items()}
    return Kafka(folder, listeners=listeners, settings=settings, format_arguments=users)


def permit(kafka, prefix):
    """Let `tenant` use the topics and groups under a prefix, but not create, alter or trim a topic."""
    for resource, operation in ((TOPIC, READ), (TOPIC, WRITE), (TOPIC, DESCRIBE_CONFIGS), (GROUP, READ)):
        request = CreateAclsRequest(resource, prefix, PREFIXED, "User:tenant", "*", operation, ALLOW)
        response = kafka.ask(lambda admin, request=request: admin._send_request(request))
        assert [code for code, _ in response.creation_responses] == [0]
