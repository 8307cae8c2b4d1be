// With no validatorUrl, Swagger UI sends the contract's address to nobody.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", deepLinking: true, defaultModelsExpandDepth: 0, validatorUrl: null });
