# Needs a Secret named punctual: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - producer.yaml
  - consumer.yaml

images:
  - name: punctual
    # The registry to which you pushed the image.
    newName: registry.example.com/punctual
    newTag: 0.2.0

# Its name carries a hash of the file, so that an edit rolls the pods.
configMapGenerator:
  - name: punctual
    files: [punctual.toml=config.toml]
