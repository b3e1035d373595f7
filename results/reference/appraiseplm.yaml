model: ["appraiseplm:appraiser", "appraiseplm:appraiser,head=text", "appraiseplm:appraiser,head=linear"]
tasks: [crowd_envent, crowd_envent_visible]
output_path: ../appraiseplm
