# A training job on Kubernetes, for KubeRay 1.6 or later. Change the lines marked EDIT, then:
#   kubectl apply -f cluster/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distributed-mt
spec:
  # EDIT the file and the bucket. A pod's disk vanishes with it, so the run goes to an object store.
  entrypoint: >-
    python /opt/distributed_mt/cluster/driver.py
    /data/train-images-idx3-ubyte.gz s3://my-bucket/runs/mnist
  # If the head is lost, a new cluster runs the same command, which resumes from the checkpoint.
  backoffLimit: 5
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    # KubeRay makes a token, keeps it in a Secret and hands it to every pod.
    authOptions:
      mode: token
    headGroupSpec:
      # No replica groups here: the head's cores are for the driver.
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          containers:
            - name: head
              image: registry.example.com/distributed-mt:latest  # EDIT
              env:
                # Time for a checkpoint after `ray job stop`, which otherwise allows 3 s.
                - name: RAY_JOB_STOP_WAIT_TIME_S
                  value: "60"
              envFrom:
                # The bucket's credentials, such as AWS_ACCESS_KEY_ID. Only the driver writes to it.
                - secretRef:
                    name: distributed-mt-store
                    optional: true
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {cpu: "4", memory: 8Gi}
              volumeMounts:
                - {name: data, mountPath: /data, readOnly: true}
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: training-data  # EDIT
    workerGroupSpecs:
      # These may be pre-emptible: add your cloud's nodeSelector and tolerations to their spec.
      - groupName: workers
        replicas: 5
        minReplicas: 5
        maxReplicas: 5
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: registry.example.com/distributed-mt:latest  # EDIT
                resources:
                  requests: {cpu: "4", memory: 4Gi}
                  limits: {cpu: "4", memory: 4Gi}
