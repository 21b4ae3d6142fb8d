apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetry-beat
spec:
  replicas: 1
  selector:
    matchLabels: {app: facetry, role: beat}
  template:
    metadata:
      labels: {app: facetry, role: beat}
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
          args: [beat]
          envFrom:
            - secretRef: {name: facetry}
          env:
            - {name: FACETRY_PULSE_FILE, value: /tmp/pulse}
          livenessProbe:
            exec:
              command: [sh, -c, 'find "$FACETRY_PULSE_FILE" -mmin -10 | grep -q .']
            initialDelaySeconds: 600
            periodSeconds: 30
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 256Mi}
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
