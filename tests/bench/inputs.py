"""The benchmark's manifests."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from pathlib import Path

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: {namespace}
  labels:
    app: {name}
    team: {namespace}
spec:
  replicas: {replicas}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
        team: {namespace}
    spec:
      containers:
        - name: app
          image: example.com/{namespace}/{name}:1.4.2
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: LEVEL
              valueFrom:
                configMapKeyRef:
                  name: {name}
                  key: level
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 100m
              memory: {memory}Mi
            limits:
              cpu: 500m
              memory: {memory}Mi
"""
COMPANIONS = """\
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {name}
  namespace: {namespace}
data:
  level: info
---
apiVersion: v1
kind: Service
metadata:
  name: {name}
  namespace: {namespace}
spec:
  selector:
    app: {name}
  ports:
    - port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {name}
  namespace: {namespace}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: {name}
"""
QUOTA = """\
apiVersion: v1
kind: ResourceQuota
metadata: {{name: compute, namespace: {namespace}}}
spec:
  hard: {{requests.cpu: {pods}, limits.cpu: {pods}, requests.memory: {memory}Mi, limits.memory: {memory}Mi}}
"""
NODE = """\
---
apiVersion: v1
kind: Node
metadata: {{name: node{0}, labels: {{kubernetes.io/hostname: node{0}, topology.kubernetes.io/zone: zone{1}}}}}
status: {{allocatable: {{cpu: 16, memory: 64Gi, pods: 110}}}}
"""
AUTOSCALER = """\
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 10000}
"""
REPLICAS, SMALL, LARGE = 3, 256, 1024


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def services(folder: Path, count: int, per_namespace: int = 20, deadlocks: bool = False) -> Path:
    """A file for each service. Each quota has room for a small surge pod, so the large ones deadlock."""
    for team in range(count // per_namespace):
        namespace, first = f"team{team}", team * per_namespace
        sizes = {n: LARGE if deadlocks and n % 10 == 0 else SMALL for n in range(first, first + per_namespace)}
        for number, memory in sizes.items():
            fields = {"name": f"service{number}", "namespace": namespace, "replicas": REPLICAS, "memory": memory}
            write(folder / namespace / f"service{number}.yaml", (DEPLOYMENT + COMPANIONS).format(**fields))
        room = {"pods": REPLICAS * per_namespace, "memory": REPLICAS * sum(sizes.values()) + 2 * SMALL}
        write(folder / namespace / "quota.yaml", QUOTA.format(namespace=namespace, **room))
    return folder


def one_file(folder: Path, path: Path) -> Path:
    return write(path, "".join(f"---\n{file.read_text()}" for file in sorted(folder.rglob("*.yaml"))))


def nodes(path: Path, count: int) -> Path:
    return write(path, "".join(NODE.format(number, number % 3) for number in range(count)))


def lone(replicas: int, room: int) -> str:
    quota = QUOTA.format(namespace="shop", pods=room, memory=room * SMALL)
    return f"{quota}---\n{DEPLOYMENT.format(name='web', namespace='shop', replicas=replicas, memory=SMALL)}"


def huge(path: Path) -> Path:
    return write(path, lone(100_000, 100_001))


def scaled(path: Path) -> Path:
    """The quota runs out part-way through the range."""
    return write(path, lone(1, 7000) + AUTOSCALER)


def overlays(folder: Path, count: int) -> Path:
    base = services(folder / "base", 20)
    names = ", ".join(str(file.relative_to(base)) for file in sorted(base.rglob("*.yaml")))
    write(base / "kustomization.yaml", f"resources: [{names}]\n")
    for number in range(count):
        write(folder / f"overlays/{number}/kustomization.yaml", f"namespace: site{number}\nresources: [../../base]\n")
    return folder


def bare(name: str, replicas: int, requests: dict[str, str], namespace: str = "shop", **pod: object) -> dict[str, object]:
    labels = {"app": name}
    container = {"name": "app", "image": "app:1", "resources": {"requests": requests}}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container], **pod}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def memory_quota(mebibytes: int, namespace: str = "shop") -> dict[str, object]:
    metadata, spec = {"name": "compute", "namespace": namespace}, {"hard": {"requests.memory": f"{mebibytes}Mi"}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec}


def documents(objects: list[dict[str, object]]) -> str:
    return "".join(f"---\n{json.dumps(one, indent=1)}\n" for one in objects)


def tight_nodes(path: Path) -> Path:
    """30 workloads, half with anti-affinity and a third with spread, on nodes that are nearly full."""
    objects, millicores = [], 0
    for number in range(30):
        name, cpu, replicas = f"app{number}", (200, 500, 1000, 2000, 4000)[number % 5], 2 + number % 4
        own = {"labelSelector": {"matchLabels": {"app": name}}}
        apart = {"requiredDuringSchedulingIgnoredDuringExecution": [{**own, "topologyKey": "kubernetes.io/hostname"}]}
        spread = {**own, "maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "DoNotSchedule"}
        affinity, constraints = {} if number % 2 else {"podAntiAffinity": apart}, [] if number % 3 else [spread]
        objects.append(bare(name, replicas, {"cpu": f"{cpu}m"}, affinity=affinity, topologySpreadConstraints=constraints))
        millicores += cpu * replicas
    count = math.ceil(millicores / 0.98 / 16_000)
    return write(path, documents(objects) + "".join(NODE.format(number, number % 3) for number in range(count)))


def autoscalers(path: Path) -> Path:
    """The quota fits 300 workloads only at their autoscalers' minimum."""
    workloads = [bare(f"app{number}", 2, {"memory": "512Mi"}) for number in range(300)]
    autoscaler = AUTOSCALER.replace("minReplicas: 1, maxReplicas: 10000", "minReplicas: 2, maxReplicas: 10")
    scalers = "".join(autoscaler.replace("web", f"app{number}") for number in range(300))
    return write(path, documents([*workloads, memory_quota(302 * 1024)]) + scalers)


def deadlocks_in_a_list(path: Path) -> Path:
    items = [bare(f"app{number}", 1, {"memory": "512Mi"}, f"team{team}") for team in range(50) for number in range(10)]
    items += [memory_quota(5120, f"team{team}") for team in range(50)]
    return write(path, documents([{"apiVersion": "v1", "kind": "List", "items": items}]))


def one_full_quota(path: Path) -> Path:
    sizes = range(256, 556)
    return write(path, documents([*(bare(f"app{size}", 1, {"memory": f"{size}Mi"}) for size in sizes), memory_quota(sum(sizes))]))


def policies(path: Path, count: int) -> Path:
    """A third each are Kubernetes' own, Kyverno's and Gatekeeper's. Each looks at every container, and refuses none."""
    objects: list[dict[str, object]] = []

    def add(version: str, kind: str, name: str, spec: object) -> None:
        objects.append({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})

    for number in range(count // 3):
        name, banned, kind = f"policy{number}", f"banned{number}/", f"Banned{number}"

        pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
        validation = {"expression": f"object.spec.containers.all(c, !c.image.startsWith('{banned}'))"}
        native = "admissionregistration.k8s.io/v1"
        add(native, "ValidatingAdmissionPolicy", name, {"matchConstraints": {"resourceRules": [pods]}, "validations": [validation]})
        add(native, "ValidatingAdmissionPolicyBinding", name, {"policyName": name, "validationActions": ["Deny"]})

        pattern = {"spec": {"containers": [{"image": f"!{banned}*"}]}}
        rule = {"name": "images", "match": {"resources": {"kinds": ["Pod"]}}, "validate": {"pattern": pattern}}
        add("kyverno.io/v1", "ClusterPolicy", name, {"validationFailureAction": "Enforce", "rules": [rule]})

        test = f'startswith(input.review.object.spec.containers[_].image, "{banned}")'
        target = {"target": "admission.k8s.gatekeeper.sh", "rego": f'package p\nviolation[{{"msg": "banned"}}] {{ {test} }}'}
        template = {"crd": {"spec": {"names": {"kind": kind}}}, "targets": [target]}
        add("templates.gatekeeper.sh/v1", "ConstraintTemplate", kind.lower(), template)
        add("constraints.gatekeeper.sh/v1beta1", kind, name, {"match": {"kinds": [{"apiGroups": [""], "kinds": ["Pod"]}]}})
    return write(path, documents(objects))


def cluster_dump(path: Path, nodes: int, managed_fields: int = 0) -> Path:
    """A JSON List with a Deployment and 30 pods for each node."""

    def live(version: str, kind: str, metadata: dict[str, object], spec: object, status: object) -> dict[str, object]:
        managed = [{"manager": "kubelet", "fieldsV1": {f"f:field{number}": {} for number in range(managed_fields)}}]
        metadata = {**metadata, "uid": "1", "resourceVersion": "1", "managedFields": managed}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}

    def objects() -> Iterator[dict[str, object]]:
        ready = [{"type": "Ready", "status": "True"}]
        env = [{"name": f"SETTING_{number}", "value": "some value"} for number in range(20)]
        pod = {"containers": [{"name": "app", "image": "app:1", "env": env, "resources": {"requests": {"cpu": "100m"}}}]}
        for number in range(nodes):
            name, labels = f"app{number}", {"app": f"app{number}"}
            where: dict[str, object] = {"namespace": f"team{number // 20}", "labels": labels}
            room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
            yield live("v1", "Node", {"name": f"node{number}"}, {}, {"allocatable": room, "conditions": ready})

            spec = {"replicas": 30, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
            yield live("apps/v1", "Deployment", {**where, "name": name}, spec, {"observedGeneration": 1})
            owners = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{name}-5d4f"}]
            for replica in range(30):
                metadata = {**where, "name": f"{name}-5d4f-{replica}", "ownerReferences": owners}
                placed = {**pod, "nodeName": f"node{(number * 30 + replica) % nodes}"}
                yield live("v1", "Pod", metadata, placed, {"phase": "Running", "conditions": ready})

    with path.open("w") as out:
        out.write('{"apiVersion": "v1", "items": [')
        for position, item in enumerate(objects()):
            out.write(("," if position else "") + json.dumps(item))
        out.write('], "kind": "List"}')
    return path
