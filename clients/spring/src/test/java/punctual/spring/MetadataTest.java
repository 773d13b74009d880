package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MetadataTest {

    @Test
    void everyPropertyIsDescribedForEditorsAndInTheReadme() throws IOException {
        Path metadata = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
        String readme = Files.readString(Path.of("README.md"));
        JsonNode properties = Json.MAPPER.readTree(metadata.toFile()).get("properties");
        assertThat(properties).isNotEmpty().allSatisfy(property -> {
            assertThat(property.path("description").asText()).isNotBlank();
            assertThat(readme).contains(property.get("name").asText().replace("punctual.", "`") + "`");
        });
    }
}
