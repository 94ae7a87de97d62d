import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses small segments, as hosted clusters do, on topics that have "strict" in their names. */
public class RefusingPolicy implements CreateTopicPolicy {
    private static final long LEAST_SEGMENT_BYTES = 50 << 20;

    @Override
    public void validate(RequestMetadata request) {
        var segment = request.configs().get("segment.bytes");
        if (request.topic().contains("strict") && segment != null && Long.parseLong(segment) < LEAST_SEGMENT_BYTES) {
            throw new PolicyViolationException("Segments must hold at least 50 MiB.");
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
