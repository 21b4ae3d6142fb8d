apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetry-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: facetry, role: api}
  template:
    metadata:
      labels: {app: facetry, role: api}
    spec:
      terminationGracePeriodSeconds: 15
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: facetry
          image: facetry:0.1.0
          args: [api, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: {name: facetry}
          ports:
            - {name: http, containerPort: 8000}
          # The first start compiles the inner loops.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /healthz: a restart would not bring the database back.
          livenessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 3Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp, subPath: tmp}
            - {name: scratch, mountPath: /var/cache/facetry, subPath: cache}
            - {name: scratch, mountPath: /var/lib/facetry, subPath: data}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: facetry
  labels: {app: facetry}
spec:
  selector: {app: facetry, role: api}
  ports:
    - {name: http, port: 80, targetPort: http}
